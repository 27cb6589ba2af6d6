"""JPEG (ITU-T T.81), including files that hold several images (CIPA DC-007)."""
