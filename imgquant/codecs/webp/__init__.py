"""WebP (https://developers.google.com/speed/webp/docs/riff_container)."""
