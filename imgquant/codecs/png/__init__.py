"""PNG and APNG (https://www.w3.org/TR/png-3/)."""

lazy from imgquant.codecs.png.encoder import encode_png_samples

__all__ = ["encode_png_samples"]
