"""The kinds of plot: bars and dots with intervals, lines with bands, heat maps and scatter plots.

Each is as wide as a column of a paper, which also suits a phone. What would not fit on a page is
split into several plots. A colour stands for one task throughout a report. The page keeps yellow
for edits and red for suspect words, and heat maps are purple.
"""

from syntactic_anomalies.reporting.plots.canvas import task_colours
from syntactic_anomalies.reporting.plots.effect_maps import Grid, effect_maps
from syntactic_anomalies.reporting.plots.lines import curves, profiles
from syntactic_anomalies.reporting.plots.planes import heat_map, scatter
from syntactic_anomalies.reporting.plots.rows import bars, dots

__all__ = [
    "Grid",
    "bars",
    "curves",
    "dots",
    "effect_maps",
    "heat_map",
    "profiles",
    "scatter",
    "task_colours",
]
