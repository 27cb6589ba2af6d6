"""AVIF and HEIC, which share the HEIF container (ISO/IEC 14496-12 and 23008-12)."""
