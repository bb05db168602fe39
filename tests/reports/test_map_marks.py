"""What a run gave can be read from the map."""

from matplotlib.colors import to_rgba

from zeodiff import predict
from zeodiff.reports.products.map_figure import map_figure


def test_a_result_is_coloured_and_lies_above_a_gel_to_try_at_the_same_place():
    found = predict("10 SiO2 : 1 Al2O3 : 4.6 Na2O : 180 H2O", 100, 24).phase_map()
    run = found.centre.assign(outcome="intergrowth", framework="")
    figure = map_figure(found, own=run, proposed=found.centre, centre_label="")
    result, to_try = figure.axes[0].collections[-2:]
    assert result.get_zorder() > to_try.get_zorder()
    assert tuple(to_try.get_facecolor()[0]) == to_rgba("white") != tuple(result.get_facecolor()[0])
    assert "intergrowth" in [text.get_text() for text in figure.legends[0].get_texts()]
