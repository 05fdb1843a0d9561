"""The plot of a network's loss while it trains."""

from collections.abc import Sequence

from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import ChartPainter, LineChart
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet


class LossPlot(LineChart):
    """The training loss after each epoch."""

    def __init__(self, appearance: Appearance, x_name: str = "Epoch") -> None:
        super().__init__(f"Training loss by {x_name.lower()}", appearance)
        self._x_name = x_name
        self.losses: Sequence[float] = ()
        self.saving = PlotMenu(self, self.accessibleName(), self._sheet, in_corner=True)

    def show_losses(self, losses: Sequence[float], epochs: int) -> None:
        """Draw the losses so far, on an axis with room for `epochs`."""
        self.losses, highest = losses, max(losses, default=1)
        self.x_range = -0.01 * epochs, 1.01 * epochs
        self.y_range = -0.03 * highest, 1.03 * highest
        self.update()

    def paint(self, chart: ChartPainter) -> None:
        self.paint_axes(chart, "{:.4g}".format)
        x, y = self.scales(chart.size)
        points = [(x(epoch), y(loss)) for epoch, loss in enumerate(self.losses, 1)]
        chart.line(points, chart.theme.accent, 2)

    def _sheet(self) -> PlotSheet:
        return PlotSheet(
            "", "", self._x_name, "Training loss", size=self.SAVED_SIZE, paint=self.paint
        )
