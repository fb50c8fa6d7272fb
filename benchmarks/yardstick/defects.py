"""Put a defect near the middle of a stamp. Each function takes the image and the rms of its sky."""

import numpy as np


def _between(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _place(rng, image, nearest=3, furthest=15):
    offset = rng.uniform(nearest, furthest) * np.exp(2j * np.pi * rng.random())
    return (image.shape[1] - 1) / 2 + offset.real, (image.shape[0] - 1) / 2 + offset.imag


def _across(image, place, angle):
    y, x = np.indices(image.shape)
    return (x - place[0]) * np.cos(angle) + (y - place[1]) * np.sin(angle)


def fill_value(rng, image, sigma):
    value = rng.choice([-999, -1e30])
    for _ in range(rng.integers(1, 6)):
        x, y = map(int, _place(rng, image))
        image[y : y + rng.integers(1, 3), x : x + rng.integers(1, 3)] = value
    return image


def hot_pixel(rng, image, sigma):
    for _ in range(rng.integers(1, 6)):
        x, y = map(int, _place(rng, image))
        image[y, x] += sigma * _between(rng, 15, 1000)
    return image


def cosmic_ray(rng, image, sigma):
    (x, y), angle = _place(rng, image), rng.uniform(0, np.pi)
    height, half = sigma * _between(rng, 15, 300), rng.uniform(2, 7)
    track = np.zeros_like(image)
    for step in np.arange(-half, half, 0.7):
        track[int(y + step * np.sin(angle)), int(x + step * np.cos(angle))] = height * rng.uniform(
            0.6, 1.4
        )
    return image + track


def bad_column(rng, image, sigma):
    column = int(_place(rng, image, 0)[0])
    rows = slice(rng.choice([0, 0, len(image) // 3]), None)
    image[rows, column : column + rng.choice([1, 1, 2])] += (
        sigma * _between(rng, 3, 60) * rng.choice([-1, 1])
    )
    return image


def trail(rng, image, sigma):
    across = _across(image, _place(rng, image), rng.uniform(0, np.pi))
    return image + sigma * _between(rng, 1.5, 50) * np.exp(
        -0.5 * (across / rng.uniform(0.9, 2.5)) ** 2
    )


def sky_step(rng, image, sigma):
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    return image + sigma * _between(rng, 1, 10) * (_across(image, _place(rng, image), angle) > 0)


def bright_star(rng, image, sigma):
    """A Moffat profile with four spikes. Half of them are saturated."""
    place, angle, peak = _place(rng, image, 9, 26), rng.uniform(0, np.pi), _between(rng, 150, 5000)
    axes = _across(image, place, angle), _across(image, place, angle + np.pi / 2)
    radius = np.hypot(*axes)
    star = (1 + (radius / 2.7) ** 2) ** -3
    for across in axes:
        star += _between(rng, 0.01, 0.04) * np.exp(-0.5 * across**2) / (1 + (radius / 7) ** 2)
    return image + sigma * peak * np.minimum(star, rng.choice([0.3, 2]))


DEFECTS = {
    each.__name__: each
    for each in (fill_value, hot_pixel, cosmic_ray, bad_column, trail, sky_step, bright_star)
}
