"""The file formats of palettes.

A reader is `read_<format>(data: bytes) -> PaletteData`, and raises InputError with the line or offset of the defect.
A writer is `write_<format>(palette: PaletteData) -> bytes`. `registry` has one record for each format.
"""
