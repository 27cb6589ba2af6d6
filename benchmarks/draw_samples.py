"""Generate the scientific images in samples/, which the tests also use. Run: python -m benchmarks.draw_samples."""

from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage

from benchmarks.common import ROOT

MAX_NUCLEUS_OVERLAP = 0.08  # As a fraction of the new nucleus.
OUTLIER_INTERVAL = 40  # The first nucleus of each this many is OUTLIER_GAIN times as bright.
OUTLIER_GAIN = 20
PLANT_RGB = (84, 128, 58)
SOIL_RGB = (138, 108, 82)
PLANT_SCRIBBLE_RGBA = (0, 200, 0, 255)
SOIL_SCRIBBLE_RGBA = (140, 70, 0, 255)
SCRIBBLE_SPACING = 20  # In rows.
LAND_COVER_SPECTRA = np.array(
    [
        [900, 800, 600, 300, 150, 100],  # Water
        [400, 650, 420, 3800, 1700, 750],  # Forest
        [900, 1250, 1500, 2600, 3100, 2300],  # Fields
    ]
)
# A GeoKeyDirectory: its header, a projected model, pixels as areas, and EPSG:32633.
GEO_KEYS = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633)
GEOTIFF_TAGS = (
    (33550, "d", 3, (30, 30, 0)),  # ModelPixelScale
    (33922, "d", 6, (0, 0, 0, 500_000, 5_200_000, 0)),  # ModelTiepoint
    (34735, "H", len(GEO_KEYS), GEO_KEYS),  # GeoKeyDirectory
    (42113, "s", 0, "0"),  # GDAL_NODATA
)


def nuclei(
    seed: int = 0, side: int = 192, count: int = 24, spread: float = 0.3, noise: float = 10
) -> tuple[np.ndarray, np.ndarray]:
    """Return a 16-bit image of `count` elliptical nuclei, some of them touching, and its true labels.

    `spread` is the standard deviation of the nuclei's log brightness, and `noise` that of the additive noise.
    """
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:side, :side]
    labels = np.zeros((side, side), np.uint16)
    intensity = np.zeros((side, side))
    label = 0
    while label < count:
        center_y, center_x = rng.uniform(12, side - 12, 2)
        angle = rng.uniform(0, np.pi)
        radius = rng.uniform(8, 12)
        elongation = rng.uniform(1, 1.25)
        # Complex coordinates along the ellipse's axes, in radii.
        offsets = ((x - center_x) + 1j * (y - center_y)) * np.exp(1j * angle) / radius
        mask = np.hypot(offsets.real / elongation, offsets.imag * elongation) < 1
        if np.mean(labels[mask] > 0) >= MAX_NUCLEUS_OVERLAP:
            continue
        label += 1
        mask &= labels == 0
        labels[mask] = label
        falloff = 1 - 0.3 * np.abs(offsets[mask]) ** 4
        intensity[mask] = rng.lognormal(0, spread) * falloff
        if label % OUTLIER_INTERVAL == 1:
            intensity[mask] *= OUTLIER_GAIN
    halo = 0.03 * ndimage.gaussian_filter(intensity, 8)
    blurred = ndimage.gaussian_filter(intensity, 1) + halo
    return np.uint16(400 + 300 * blurred + rng.normal(0, noise, blurred.shape)), labels


def field(seed: int = 0, cover: float = 0.1, size: tuple[int, int] = (120, 160)) -> tuple[np.ndarray, np.ndarray]:
    """Return an RGB image of plants on unevenly lit soil, and the mask of the plants.

    `cover` is the plants' fraction of the area, and `size` is (height, width).
    """
    rng = np.random.default_rng(seed)
    smooth_noise = ndimage.gaussian_filter(rng.normal(size=size), 4)
    plant_mask = smooth_noise > np.quantile(smooth_noise, 1 - cover)
    texture = 1 + ndimage.gaussian_filter(rng.normal(0, 0.35, size), 1)
    illumination = np.linspace(0.45, 1.35, size[1]) * texture
    colors = np.where(plant_mask[..., None], PLANT_RGB, SOIL_RGB) * illumination[..., None]
    noisy_colors = colors + rng.normal(0, 2, (*size, 3))
    return np.uint8(np.clip(noisy_colors, 0, 255)), plant_mask


def strokes(plant_mask: np.ndarray) -> np.ndarray:
    """Return an RGBA layer of horizontal scribbles: green inside `plant_mask`, and brown outside it."""
    layer = np.zeros((*plant_mask.shape, 4), np.uint8)
    is_scribble_row = np.arange(len(plant_mask))[:, None] % SCRIBBLE_SPACING == SCRIBBLE_SPACING // 2
    layer[is_scribble_row & ndimage.binary_erosion(plant_mask)] = PLANT_SCRIBBLE_RGBA
    layer[is_scribble_row & ndimage.binary_erosion(~plant_mask)] = SOIL_SCRIBBLE_RGBA
    return layer


def land_cover(seed: int = 0, side: int = 96) -> tuple[np.ndarray, np.ndarray]:
    """Return six 16-bit bands of water, forest and fields, with 0 for no data in one corner, and the true classes."""
    rng = np.random.default_rng(seed)
    elevation = ndimage.gaussian_filter(rng.normal(size=(side, side)), 6)
    classes = np.digitize(elevation, np.quantile(elevation, [0.15, 0.7]))
    bands = np.uint16(LAND_COVER_SPECTRA[classes] + rng.normal(0, 15, (side, side, 6)))
    y, x = np.mgrid[:side, :side]
    bands[y + x < 24] = 0
    return bands, classes


def write_geotiff(path: Path, bands: np.ndarray) -> None:
    """Write (height, width, bands) values as 30 m pixels in UTM zone 33 north, with 0 for no data."""
    tifffile.imwrite(
        path,
        bands,
        photometric="minisblack",
        planarconfig="contig",
        compression="zlib",
        metadata=None,
        extratags=GEOTIFF_TAGS,
    )


def main() -> None:
    """Write the generated images to samples/."""
    directory = ROOT / "samples"
    values, _ = nuclei()
    tifffile.imwrite(
        directory / "nuclei.tif", values, imagej=True, resolution=(2, 2), metadata={"unit": "um"}, compression="zlib"
    )

    (directory / "field").mkdir(exist_ok=True)
    first_pixels, first_plant_mask = field(seed=1, cover=0.1)
    second_pixels, _ = field(seed=2, cover=0.25)
    Image.fromarray(first_pixels).save(directory / "field" / "day1.png", optimize=True)
    Image.fromarray(second_pixels).save(directory / "field" / "day2.png", optimize=True)
    Image.fromarray(strokes(first_plant_mask)).save(directory / "strokes.png", optimize=True)

    bands, _ = land_cover()
    write_geotiff(directory / "landcover.tif", bands)


if __name__ == "__main__":
    main()
