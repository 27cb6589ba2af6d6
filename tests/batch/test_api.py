"""The signatures and results of the batch functions."""

import dataclasses
import inspect

import numpy as np
import pytest
from PIL import Image

import imgquant
from tests.helpers import PHOTO, SAMPLES, encode_image, make_noise


@pytest.mark.parametrize(("batch_name", "single_name"), [("compress_files", "quantize"), ("segment_files", "segment")])
def test_batch_function_has_the_defaults_of_the_single_image_function(batch_name, single_name):
    batch_parameters = inspect.signature(getattr(imgquant, batch_name)).parameters
    single_parameters = dict(inspect.signature(getattr(imgquant, single_name)).parameters)
    del single_parameters["source"]
    expected = {name: parameter.default for name, parameter in single_parameters.items()}
    assert {name: batch_parameters[name].default for name in expected} == expected


def test_batch_options_are_frozen():
    batch = imgquant.compress_files(PHOTO)
    with pytest.raises(dataclasses.FrozenInstanceError):
        batch.settings.force = True


def test_shared_palette_is_the_same_in_every_file():
    results = imgquant.compress_files(SAMPLES / "plots", "out", k=6, shared_palette=True).run()
    palettes = {tuple(Image.open(result.output).getpalette()) for result in results}
    assert len(results) == 3
    assert len(palettes) == 1


@pytest.mark.parametrize("function_name", ["compress_files", "segment_files", "palette_files"])
def test_result_has_each_decoder_note_once(function_name, tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(encode_image(make_noise(16, 16, 3), icc_profile=b"junk"))
    [result] = getattr(imgquant, function_name)(path, k=2).run()
    assert sum("profile" in note for note in result.notes) == 1


@pytest.mark.parametrize("shared_palette", [False, True])
def test_palette_result_notes_a_missing_background(shared_palette):
    Image.fromarray(make_noise(16, 16, 3)).save("a.png")
    [result] = imgquant.palette_files("a.png", ignore_background=True, shared_palette=shared_palette).run()
    assert sum("background" in note for note in result.notes) == 1


def test_scribbles_in_the_input_directory_are_not_segmented(plots):
    scribbles = np.zeros((*np.shape(Image.open(plots[0]))[:2], 4), np.uint8)
    scribbles[:8, :8] = (255, 0, 0, 255)
    scribbles[-8:, -8:] = (0, 0, 255, 255)
    Image.fromarray(scribbles).save("in/scribbles.png")
    batch = imgquant.segment_files("in", teach="in/scribbles.png", write="none")
    assert [result.input for result in batch] == list(map(str, plots))


def test_palette_file_is_not_overwritten_by_an_output(plots):
    with pytest.raises(imgquant.OptionError, match="also an input"):
        imgquant.compress_files(plots[0], plots[1], palette=plots[1], k=4, force=True)
