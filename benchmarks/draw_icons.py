"""Synthetic icons: emoji rendered from the font in Debian's fonts-noto-color-emoji."""

from itertools import cycle, islice
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

ICON_SIZE = (128, 128)
FONT_SIZE = 109  # The only size of this bitmap font.
CANVAS_SIZE = (136, 136)
GLYPH_ORIGIN = (0, 4)  # Centers the 136x128 glyph on the canvas.
EMOJI_CODE_POINTS = range(0x1F300, 0x1FA00)


def write_icons(directory: Path, icon_count: int) -> list[Path]:
    """Create `directory`, write `icon_count` RGBA PNG icons in it, and return their paths."""
    directory.mkdir()
    font = ImageFont.truetype("NotoColorEmoji.ttf", FONT_SIZE)
    characters = (character for character in map(chr, EMOJI_CODE_POINTS) if font.getmask(character).getbbox())
    paths = []
    for index, character in enumerate(islice(cycle(characters), icon_count)):
        canvas = Image.new("RGBA", CANVAS_SIZE)
        ImageDraw.Draw(canvas).text(GLYPH_ORIGIN, character, font=font, embedded_color=True)
        path = directory / f"{index}.png"
        canvas.resize(ICON_SIZE, Image.Resampling.BILINEAR).save(path)
        paths.append(path)
    return paths
