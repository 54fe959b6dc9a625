import io

from histories import along

from redescent.analysis import summary
from redescent.figures import ladders
from redescent.figures.style import panels, styled, with_legend


def test_a_saved_figure_is_laid_out_again_only_after_a_change(monkeypatch):
    figure, (axes,) = panels(1)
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
        with_legend(figure)
        figure.savefig(io.BytesIO())
        below = figure.legends[0].get_window_extent().y1
        assert below < axes.get_window_extent().y0
        return axes.get_position().height * figure.get_figheight()

    assert inches(120) > 0.6 * inches(1)


def test_a_sweep_shows_no_value_with_the_noise_or_draws_of_another():
    def panel(noise_sd):
        first = summary.analyse(along("n", [3, 2, 1], train=[1, 2, 3], draws=8, noise_sd=1.0))
        second = summary.analyse(
            along("n", [3, 2, 1], train=[1, 2, 3], draws=16, noise_sd=noise_sd)
        )
        return ladders.draw({"a": first, "b": second}, "test_mse", "data").axes[0]

    assert panel(1.0).get_title("left").startswith("8 to 16 draws")
    assert "noise floor σ²" in panel(1.0).get_legend_handles_labels()[1]
    assert "noise floor σ²" not in panel(2.0).get_legend_handles_labels()[1]
