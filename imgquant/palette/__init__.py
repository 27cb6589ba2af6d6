"""The palette type, and how palettes are fitted, extracted, loaded and stored."""
