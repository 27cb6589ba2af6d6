"""The contents of a palette, which the file formats read and write.

The public `Palette` extends `PaletteData` with the array interface and file output, so it depends on the formats
and they do not depend on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from imgquant.palette.class_parameters import ClassParameters
from imgquant.palette.swatch import OPAQUE_ALPHA, Swatch
lazy from imgquant.palette.ramps import describe_ramp
lazy from imgquant.palette.roles import assign_roles


@dataclass(frozen=True)
class PaletteData:
    """An ordered list of colors with its metadata. `Palette` documents the fields."""

    colors: tuple[Swatch, ...]
    name: str = ""
    dominant: str = ""
    class_parameters: ClassParameters | None = None
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def space(self) -> str | None:
        """If the colors are segmentation classes, the space in which pixels are matched to them."""
        return None if self.class_parameters is None else self.class_parameters.space

    @property
    def has_alpha(self) -> bool:
        """Whether any color is not opaque."""
        return any(color.alpha < OPAQUE_ALPHA for color in self.colors)

    @property
    def channel_count(self) -> int:
        """The number of channels that the colors need: 4 with alpha, otherwise 3."""
        return 4 if self.has_alpha else 3

    @property
    def roles(self) -> dict[str, Swatch]:
        """The "dominant", "vibrant", "muted", "dark" and "light" colors, omitting a role that no color has."""
        return assign_roles(self.colors, self.dominant)

    def select_colors(self, indices: Sequence[int]) -> Self:
        """Return a copy with the colors at `indices`, in that order, each with its class parameters."""
        parameters = self.class_parameters and self.class_parameters.select_classes(indices)
        return replace(self, colors=tuple(self.colors[index] for index in indices), class_parameters=parameters)

    def to_dict(self, *, ramps: bool = False) -> dict[str, Any]:
        """Return the palette as `--json` prints it.

        Parameters
        ----------
        ramps : bool, default False
            Whether each record also has "ramp" and "ramp_text": the hex code and the text color of each step.

        Returns
        -------
        dict
            "colors" has one record for each color, with the keys "hex", "rgb", "alpha", "share", "name", "oklch",
            "text", "contrast" and "roles". "roles" maps each role to the hex code of its color.
        """
        roles = self.roles
        return {
            "colors": [
                _describe_color(color, roles) | (describe_ramp(color) if ramps else {}) for color in self.colors
            ],
            "roles": {role: color.hex for role, color in roles.items()},
        }


def _describe_color(color: Swatch, roles: dict[str, Swatch]) -> dict[str, Any]:
    """Return the JSON record of one color."""
    text_color, contrast = color.text
    return {
        "hex": color.hex,
        "rgb": list(color.rgb),
        "alpha": color.alpha,
        "share": color.share,
        "name": color.label,
        "oklch": list(color.oklch),
        "text": text_color,
        "contrast": contrast,
        # Compare by identity, so that only one of two equal entries has the role.
        "roles": [role for role, role_color in roles.items() if role_color is color],
    }
