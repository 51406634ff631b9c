from random import Random

import cv2
import numpy as np
import pytest

from inkgrade.models.card import PageCard
from inkgrade.segmentation.ink_classes import FIRST_TEXT_CLASS, InkClass
from inkgrade.segmentation.page_network import PageModel
from inkgrade.training.data.page_augmentation import sample_page_crop
from inkgrade.training.data.samples import TrainingSample
from inkgrade.training.synthesis.page.composition import compose_page
from inkgrade.training.synthesis.page.strips import ScriptStrips, StripPool


@pytest.fixture
def sample_crop(draw_text):
    line = TrainingSample(255 - draw_text("water boils and turns to steam"), "water boils and turns to steam")
    pool = StripPool(lambda random: line)
    strips = ScriptStrips([pool], [pool], [pool], pool, pool)
    return lambda random, rng: sample_page_crop(compose_page(strips, random), rng)


def test_center_bands_lie_on_the_text_and_every_class_is_drawn(sample_crop):
    random, rng = Random(0), np.random.default_rng(0)
    crops = [sample_crop(random, rng) for _ in range(40)]
    on_text = 0
    for crop in crops:
        is_near_text = cv2.dilate(
            (crop.classes >= FIRST_TEXT_CLASS).astype(np.uint8), np.ones((7, 7), np.uint8)
        )
        on_text += np.count_nonzero(is_near_text[crop.line_heights > 0])
    assert on_text > 0.85 * sum(np.count_nonzero(crop.line_heights) for crop in crops)
    assert set(np.unique([crop.classes for crop in crops])) == set(InkClass)
    assert {crop.rotation for crop in crops} == {0, 1, 2, 3}


def test_training_lowers_the_loss_and_the_exported_model_runs(sample_crop, tmp_path):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from inkgrade.training.packaging.page_model import write_page_model
    from inkgrade.training.tasks.page import build_page_task

    torch.manual_seed(0)
    task = build_page_task([(sample_crop, 1)], {})
    darkness, classes, heights, *labels = next(task.generate_batches(0))
    batch = [darkness[:, :192, :192], classes[:, :96, :96], heights[:, :96, :96], *labels]
    optimizer, losses = torch.optim.Adam(task.network.parameters(), 3e-3), []
    for _ in range(5):
        optimizer.zero_grad()
        loss = task.compute_loss(task.network, batch)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < 0.9 * losses[0]
    write_page_model(task.network, PageCard(training_command="", data=[]), [batch[0][0]], tmp_path)
    maps = PageModel(tmp_path).predict_maps(darkness[0][:300, :200], scale=0.5)
    assert (maps.classes.shape, maps.cell_size) == ((80, 64), 4)
