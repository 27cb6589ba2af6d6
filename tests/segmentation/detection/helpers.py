import numpy as np

FOUR_DISKS = [(60, 60, 15), (60, 180, 15), (190, 70, 15), (170, 190, 15)]


def draw_disks(disks, shape=(256, 256)):
    rows, columns = np.indices(shape)
    return np.any([np.hypot(rows - row, columns - column) <= radius for row, column, radius in disks], axis=0)


def add_noise(image, sigma=3.0):
    return image + np.random.default_rng(0).normal(0, sigma, image.shape)
