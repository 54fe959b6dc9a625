import io

from redescent.figures.style import panels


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
