"""A layers model, dropped on the page."""

import io

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.oracle.models import dense_layers
from tests.page.test_model import drop, layers


@pytest.mark.long
def test_a_dropped_layers_model_runs_and_then_takes_an_input(visitor):
    drop(visitor, dense_layers()[0])
    expect(layers(visitor).filter(has_text="narrow/matMul")).to_have_count(1)
    assert visitor.verdict() == "match"

    np.save(file := io.BytesIO(), np.full((2, 4), 7, np.float32))
    drop(visitor, {"rows.npy": file.getvalue()})
    expect(visitor.page.locator(".cm-content").first).to_contain_text("[7, 7, 7")
    assert visitor.verdict() == "match"
