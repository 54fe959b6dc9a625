"""Figures are fit for a paper, and show what their results say."""

import io
import json

import matplotlib as mpl
import numpy as np
import pytest
from folders import config
from histories import along
from pictures import faults, words

from redescent import InputError
from redescent.analysis import descent, summary
from redescent.analysis.descent import across_variants
from redescent.config.figures import Look
from redescent.figures import curves, ladders, surface
from redescent.figures.layout import finished, panels
from redescent.figures.style import styled
from redescent.figures.units import Unit
from redescent.labels import Labels
from redescent.plan.planner import make_plan

PEAKED = [3, 2, 5, 2, 1]


def saved(figure):
    figure.savefig(io.BytesIO(), dpi=30)
    return figure


def drawn(axes, **style):
    """The points of the lines that have any, and these properties."""
    own = [
        line for line in axes.lines if all(mpl.artist.get(line, k) == v for k, v in style.items())
    ]
    return [line.get_xydata() for line in own if len(line.get_xydata())]


def test_a_saved_figure_is_laid_out_again_only_after_a_change(monkeypatch):
    figure, (axes,) = styled(lambda: panels(1))()
    engine, layouts = figure.get_layout_engine(), []
    execute = engine.execute
    monkeypatch.setattr(engine, "execute", lambda figure: layouts.append(execute(figure)))
    for kind in "pdf", "png":
        figure.savefig(io.BytesIO(), format=kind)
    assert len(layouts) == 1
    left = axes.get_position().x0
    axes.set_ylabel("two\nlines")
    figure.savefig(io.BytesIO())
    assert axes.get_position().x0 > left


def test_a_long_legend_leaves_the_panels_their_height():
    @styled
    def inches(lines):
        figure, (axes,) = panels(1)
        for line in range(lines):
            axes.plot([0, 1], label=f"width {line}")
        finished(figure).savefig(io.BytesIO())
        below = figure.legends[0].get_window_extent().y1
        assert below < axes.get_window_extent().y0
        return axes.get_position().height * figure.get_figheight()

    assert inches(60) > 0.9 * inches(1)


def test_a_sweep_shows_no_value_with_the_noise_or_draws_of_another():
    def shown(noise_sd):
        first = summary.analyse(along("n", [3, 2, 1], train=[1, 2, 3], draws=8, noise_sd=1.0))
        second = summary.analyse(
            along("n", [3, 2, 1], train=[1, 2, 3], draws=16, noise_sd=noise_sd)
        )
        return words(ladders.draw({"a": first, "b": second}, "test_mse", "data"))

    assert {"8 to 16 draws, 95% bands", "noise floor σ²"} <= {*shown(1.0)}
    assert "noise floor σ²" not in shown(2.0)


@pytest.mark.parametrize(
    ("train", "threshold"),
    [([1, 0.5, 0.1, 0.009, 0], 40), ([0, 0.009, 0.1, 0.5, 1], 20), ([5, 4, 3, 2, 1], None)],
)
def test_the_peak_and_the_interpolation_threshold_are_marked(train, threshold):
    history = along("n", PEAKED, train=train, noise_sd=1.0)
    verdicts = {history.attrs.get("study", ""): descent.analyse(history)}
    test, _ = curves.draw([summary.analyse(history)], verdicts).axes
    np.testing.assert_allclose(drawn(test, marker="v"), [[[30, 5]]], rtol=1e-5)
    uprights = [points[0, 0] for points in drawn(test, linestyle="--")]
    assert uprights == ([threshold] if threshold else [])


def test_a_users_words_stay_text_and_on_the_page_in_any_style(tmp_path):
    (style := tmp_path / "own.mplstyle").write_text(
        "text.usetex: True\nfont.size: 10\naxes.prop_cycle: cycler(color=['purple'])"
    )
    history = along("n", PEAKED, train=PEAKED, draws=3, spread=1).assign_attrs(study="s")
    name = r"_At $5 or \frac$, 100% of a_b, in a label that is too long for one line of a column"
    labels = Labels({"s": name}, models={history["model"].item(): name})
    before = mpl.rcParams["font.size"]
    look = Look(labels, ("ggplot", str(style)), 3.3)
    figure = curves.draw([summary.analyse(history)], look=look)
    figure.savefig(io.BytesIO())
    assert not faults(figure)
    assert sum(text.startswith(name) for text in words(figure)) == 2
    assert figure.get_figwidth() == 3.3
    assert figure.axes[0].yaxis.label.get_fontsize() >= 10
    assert drawn(figure.axes[0], color="purple")
    assert mpl.rcParams["font.size"] == before


def test_a_style_is_checked_before_training_and_its_edit_redraws_only_figures(tmp_path):
    def keys(style):
        plan = make_plan(config() | {"figures": {"style": style}})
        return {path: step.key for path, step in plan.needed(plan.targets["s"]).items()}

    with pytest.raises(InputError, match="did you mean `ggplot`"):
        keys("gplot")
    (file := tmp_path / "own.mplstyle").write_text("font.size: big")
    with pytest.raises(InputError, match=r"figures\.style: cannot read"):
        keys(str(file))
    file.write_text("font.size: 9")
    before = keys(str(file))
    file.write_text("font.size: 10")
    assert {path for path, _ in keys(str(file)).items() ^ before.items()} == {"figures/s.pdf"}


def test_no_part_of_a_colour_map_takes_up_most_of_its_area():
    """The errors crowd at both ends, and the first epochs are the widest cells."""
    epochs, sizes = np.arange(1, 201), np.array([10, 20, 40, 80])
    errors = np.outer(sizes**0.01, 1 + 1e4 / (1 + (epochs / 20) ** 8))
    _, (axes,) = styled(lambda: panels(1))()
    surface.colour_map(axes, epochs, sizes, errors, Unit("Error"))
    (mesh,) = axes.collections
    corners = np.log(mesh.get_coordinates())
    areas = np.outer(np.diff(corners[:, 0, 1]), np.diff(corners[0, :, 0]))
    tenths = np.reshape(mesh.norm(errors.ravel()), errors.shape) * 10 // mesh.cmap.N
    assert np.bincount(tenths.ravel(), areas.ravel()).max() < 0.3 * areas.sum()


def test_a_tables_error_is_in_its_targets_unit():
    table = {"kind": "table", "target": "price", "transform": "log"}
    means = summary.analyse(along("n", [16, 9, 4], train=[1, 1, 1]))
    test, _ = curves.draw([means.assign_attrs(study_settings=json.dumps({"data": table}))]).axes
    assert test.get_ylabel() == "Test RMSE of log(price)"
    np.testing.assert_allclose(drawn(test, marker="o")[0][:, 1], [4, 3, 2], rtol=1e-5)


def test_each_rung_of_classes_shows_its_error_rate_in_percent_and_its_own_loss():
    losses = {"squares": "test_mse", "entropy": "test_cross_entropy"}
    history = along("n", PEAKED, train=PEAKED).assign_attrs(classes=2)
    history = history.assign(
        test_cross_entropy=2 * history["test_mse"],
        test_error_rate=history["test_mse"] / 10,
        train_error_rate=history["train_mse"] / 20,
    )
    rates = across_variants.analyse(dict.fromkeys(losses, descent.analyse(history)))
    judged = {rung: descent.analyse(history, variable=name) for rung, name in losses.items()}
    means = dict.fromkeys(losses, summary.analyse(history))
    figure = ladders.draw(means, "test_error_rate", "", rates, across_variants.analyse(judged))
    labels = [axes.get_ylabel() for axes in saved(figure).axes]
    assert labels == ["Test error rate", "Test error rate", "Test MSE", "Test cross-entropy"]
    tops = [drawn(axes, marker="v")[0][0, 1] for axes in figure.axes]
    np.testing.assert_allclose(tops, [0.5, 0.5, 5, 10], rtol=1e-5)
    assert figure.axes[0].get_yscale() == "linear"
    assert "50%" in [text.get_text() for text in figure.axes[0].get_yticklabels()]
