"""Tests of `imgquant.palette.roles`."""

from imgquant.palette.roles import assign_roles
from imgquant.palette.swatch import Swatch


def test_each_role_has_the_best_qualifying_color():
    shares = {"#333333": 0.1, "#111111": 0.1, "#8899aa": 0.1, "#998877": 0.2, "#ff0000": 0.1, "#eeeeee": 0.4}
    colors = [Swatch.parse(hex_code)._replace(share=share) for hex_code, share in shares.items()]
    assert {role: color.hex for role, color in assign_roles(colors).items()} == {
        "dominant": "#eeeeee",
        "vibrant": "#ff0000",
        "muted": "#998877",
        "dark": "#111111",
        "light": "#eeeeee",
    }


def test_role_without_a_qualifying_color_is_omitted():
    assert list(assign_roles([Swatch.parse("#000")])) == ["dark"]
