"""Tests of `imgquant.palette.formats.css_color`. The browser test is skipped without Chromium, except in CI."""

import numpy as np
import pytest

from imgquant.palette.formats.css_color import parse_css_color
from tests.palette.helpers import read_text

BROWSER_VALUES = [
    "rgb(100% 0% 0%)",
    "rgb(30% 50% 70%)",
    "rgb(300 -20 12.5)",
    "RGBA(1, 2, 3, 0.5)",
    "rgb(10 none 30 / 25%)",
    "hsl(0.6turn 80% 40%)",
    "hsl(-30, 120%, 30%)",
    "hsl(10 -20% 50%)",
    "hsla(2rad 50 50 / 0.2)",
    "hwb(120 70% 70%)",
    "hwb(200grad 10% 20%)",
    "lab(54% 81 70)",
    "lch(50 100% 280)",
    "oklab(60% -25% 50%)",
    "oklch(62.3% 0.214 259.815)",
    "oklch(1.2 0.3 20)",
    "oklch(0.5 -1 20)",
    "oklch(55% 0 none)",
    "color(display-p3 1 0.3 0)",
    "color(srgb-linear 20% 0.5 0.1)",
    "color(xyz 0.2 0.3 0.4)",
    "color(a98-rgb 0.2 0.6 0.4)",
    "light-dark(#123456, #abcdef)",
    "color-mix(in srgb, red, blue)",
    "color-mix(in oklab, #1a73e8 30%, white)",
    "color-mix(in oklch, white, 70% teal)",
    "color-mix(in oklch longer hue, #1a73e8, #ea4335)",
    "color-mix(in hsl, red 20%, gold 40%)",
    "color-mix(in srgb, #1a73e8 40%, transparent)",
    "rgb(from #1a73e8 b g r / 50%)",
    "hsl(from rebeccapurple calc(h + 180) s calc(l * 1.5))",
    "oklch(from #1a73e880 calc(l - 0.1) min(c, 0.1) h)",
    "rgb(calc((10 + 20) * 3 - 8 / 2) clamp(10, 400, 99) max(1, 2))",
    "hsl(var(--hue) 60% var(--missing, 35%))",
    "color-mix(in srgb, var(--base), black 20%)",
]
# Drawing converts the computed color to sRGB. Alpha is drawn apart, because a canvas premultiplies it.
COMPUTE_COLORS_SCRIPT = """count => Array.from({length: count}, (_, index) => {
    const context = document.createElement("canvas").getContext("2d");
    const draw = value => {
        document.body.style.color = value;
        context.fillStyle = getComputedStyle(document.body).color;
        context.clearRect(0, 0, 1, 1);
        context.fillRect(0, 0, 1, 1);
        return [...context.getImageData(0, 0, 1, 1).data];
    };
    return [...draw(`color(from var(--c${index}) srgb r g b / 1)`).slice(0, 3), draw(`var(--c${index})`)[3]];
})"""


def compute_in_chromium(browser, stylesheet, color_count):
    page = browser.new_page()
    page.set_content(f"<style>{stylesheet}</style>")
    return page.evaluate(COMPUTE_COLORS_SCRIPT, color_count)


def test_colors_match_those_that_chromium_computes(browser):
    samples = np.random.default_rng(0).uniform(0, [1, 0.3, 360], (200, 3))
    values = BROWSER_VALUES + [f"oklch({lightness:.1%} {chroma:.3f} {hue:.3f})" for lightness, chroma, hue in samples]
    declarations = "".join(f"--c{index}: {value};" for index, value in enumerate(values))
    stylesheet = f":root {{ {declarations} --hue: 200deg; --base: #336699 }}"
    colors = read_text(stylesheet, "css").colors[:-1]
    expected_colors = compute_in_chromium(browser, stylesheet, len(values))
    mismatches = [
        (value, color.rgba, expected)
        for value, color, expected in zip(values, colors, expected_colors, strict=True)
        if color.rgba != pytest.approx(expected, abs=1)
    ]
    assert mismatches == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("oklch(62.3% 0.214 259.815)", "#2b7fff"),
        ("rgb(30% 0% 0%)", "#4d0000"),
        ("rgba(#000, .5)", "#00000080"),
        ("mix(#f00, #00f)", "#800080"),
        ("color.mix(white, #0d6efd, 80%)", "#cfe2ff"),
        # These three are Bootstrap's $blue-100 and $blue-800.
        ("tint-color(#0d6efd, 80%)", "#cfe2ff"),
        ("shade-color(#0d6efd, 60%)", "#052c65"),
        ("shift-color(#0d6efd, -80%)", "#cfe2ff"),
        ("darken(#036, 10%)", "#001a33"),
        ("lighten(#000, 20%)", "#333333"),
    ],
)
def test_color_is_computed(text, expected):
    assert parse_css_color(text).css == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "#12345",
        "rgb()",
        "rgb(1 2)",
        "rgb(1 2 3px)",
        "rgb(calc(1 / 0) 0 0)",
        "color()",
        "color(unknown 1 1 1)",
        "color-mix(in srgb, red)",
        "color-mix(in srgb, red 0%, blue 0%)",
        "color-mix(in srgb, red 150%, blue)",
        "mix(#0008, red)",
        "red blue",
    ],
)
def test_invalid_color_is_rejected(text):
    with pytest.raises(ValueError, match="is not a colour"):
        parse_css_color(text)
