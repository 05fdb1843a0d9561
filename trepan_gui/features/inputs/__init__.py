"""Opening the table and the model, the Columns page, and the settings."""

from trepan_gui.document.feature import Area, Feature, Page, Panel, Step, has_table

COLUMNS_PAGE = Page(Step.INPUTS, "Columns", f"{__name__}.columns_page:ColumnsPage", has_table)

FEATURE = Feature(
    pages=(COLUMNS_PAGE,),
    panels=(
        Panel(Area.SIDE, f"{__name__}.panel:InputsPanel"),
        Panel(Area.SIDE, f"{__name__}.settings_panel:SettingsPanel"),
        Panel(Area.ABOVE, f"{__name__}.label:LabelBanner"),
    ),
    states=(f"{__name__}.label:OutcomeState",),
    commands=(f"{__name__}.actions:InputCommands",),
)
