from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    directory = ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return directory


@pytest.fixture(scope="session")
def example():
    return ROOT / "examples" / "telugu"


@pytest.fixture(scope="session")
def draw_writing():
    """Return a function that draws an RGB page of random strokes for a seed, rotated by `angle` degrees."""
    import cv2
    import numpy as np

    def draw_page(seed, angle=0):
        random, image = np.random.default_rng(seed), np.full((800, 600, 3), 255, np.uint8)
        for y in range(80, 720, 60):
            for x in range(60, 520, 40):
                cv2.polylines(
                    image, [random.integers(0, 28, (6, 2)) + np.array([x, y])], False, (40, 40, 90), 2
                )
        rotation = cv2.getRotationMatrix2D((300, 400), angle, 1)
        return cv2.warpAffine(image, rotation, (600, 800), borderValue=(255, 255, 255))

    return draw_page
