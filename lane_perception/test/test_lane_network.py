import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

from lane_core.errors import LanewayError  # noqa: E402
from lane_perception.architectures import ARCHITECTURES  # noqa: E402
from lane_perception.network.condlanenet import CANDIDATES, CondLaneNet  # noqa: E402
from lane_perception.network.weights import load_weights  # noqa: E402
from lane_perception.training.losses import losses  # noqa: E402
from lane_perception.training.targets import boundary_mask, encode  # noqa: E402
from lane_perception.training.viewpoints import Example, continued, in_frame, random_view  # noqa: E402

LEFT = continued(np.array([[0.2, 1.0], [0.48, 0.5]]), always=True)
BRANCH = continued(np.array([[0.2, 1.0], [0.34, 0.75], [0.3, 0.5]]), always=True)
RIGHT = continued(np.array([[0.9, 1.0], [0.52, 0.5]]), always=True)


def example(lanes, size=(576, 288), complete=True):
    return Example(np.dstack([boundary_mask(lanes, size, 7)] * 3), lanes, [], complete, None)


def targets(lanes, name="slim", complete=True):
    architecture = ARCHITECTURES[name]
    return encode(example(lanes, architecture.input_size, complete), architecture, np.random.default_rng(0))


def parameters(name):
    return sum(parameter.numel() for parameter in CondLaneNet(name).parameters())


def test_erf_has_at_most_two_thirds_of_resnets_parameters():
    assert parameters("erf") <= 0.67 * parameters("resnet18")


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_variant_gives_rows_for_each_candidate(name):
    network = CondLaneNet(name).eval()
    width, height = network.architecture.input_size
    with torch.no_grad():
        start, _, x, _ = network(torch.zeros(1, height, width, 3, dtype=torch.uint8))
    assert (start.shape, x.shape) == ((1, CANDIDATES), (1, CANDIDATES, network.architecture.shape_grid[0]))


def test_the_papers_variant_has_134_numbers_a_lane():
    assert CondLaneNet("resnet18").shapes.kernels.out_features == 134


def test_a_fork_shares_one_proposal_and_unrolls_left_to_right():
    encoded = targets([RIGHT, LEFT, BRANCH])
    assert np.count_nonzero(encoded["heat"] == 1) == 2
    assert encoded["lane_counts"][:2].tolist() == [1, 2]
    assert encoded["lane"][:3].tolist() == [0, 2, 1]


def test_unlabelled_neighbours_are_not_background():
    assert targets([LEFT])["heat_known"].all()
    assert targets([LEFT], complete=False)["heat_known"].mean() < 0.1


@settings(max_examples=30)
@given(st.integers(0, 10_000))
def test_labels_move_with_the_image(seed):
    rng = np.random.default_rng(seed)
    # Only the middle of the lanes: their continuation has no paint, and a repeated border smears it.
    viewed = random_view(example([LEFT[-50:-10], RIGHT[-50:-10]]), (576, 288), rng, strength=1.0)
    for lane in map(in_frame, viewed.lanes):
        if lane is not None:
            x, y = (lane * (575.99, 287.99)).astype(int).T
            assert (viewed.image[y, x, 0] > 100).mean() > 0.9


def test_a_few_steps_lower_the_loss():
    torch.manual_seed(0)
    network = CondLaneNet("slim")
    batch = torch.utils.data.default_collate(
        [targets([LEFT, BRANCH, RIGHT]), targets([RIGHT], complete=False)]
    )
    optimizer, totals = torch.optim.Adam(network.parameters(), 2e-3), []
    for _ in range(12):
        optimizer.zero_grad()
        total = sum(losses(network, batch).values())
        total.backward()
        optimizer.step()
        totals.append(total.item())
    assert totals[-1] < 0.7 * totals[0]


def test_damaged_weights_are_named(tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(b"\x10" + bytes(20))
    with pytest.raises(LanewayError, match=r"cut\.safetensors is damaged"):
        load_weights(str(tmp_path / "cut.safetensors"))
