"""How well pictures were recognised."""

import numpy as np
import pandas as pd

from analysis.report.content import Chart, ReportTable, Section, Series
from analysis.report.sections.verdicts import f_clause, untested
from analysis.report.wording import number, p_clause, percent, with_interval
from analysis.results.memory import ALL, MEMORY, Memory
from analysis.statistics.scores import over_people

MEMORY_METHOD = "For d′ and c, half a trial was added to each count of hits, misses, false alarms and rejections."
_COLUMNS = {
    "hit_rate": ("Hits (%)", 100),
    "false_alarm_rate": ("False alarms (%)", 100),
    "d_prime": ("d′", 1),
    "criterion": ("Criterion c", 1),
}


def memory_section(memory: Memory) -> Section:
    rows = []
    for name, people in memory.people.groupby("pictures", sort=False):
        means = over_people(people[list(_COLUMNS)], ["hit_rate", "false_alarm_rate"])[["mean", "low", "high"]]
        cells = {heading: with_interval(*times * means.loc[column]) for column, (heading, times) in _COLUMNS.items()}
        rows.append({"Pictures": name} | cells)
    table = ReportTable("Recognition", pd.DataFrame(rows), "Means with 95% intervals over participants.")
    return Section("Recognition", [" ".join(memory_findings(memory)), memory_chart(memory), table])


def memory_findings(memory: Memory) -> list[str]:
    means = memory.people.loc[memory.people["pictures"] == ALL, list(_COLUMNS)].mean()
    sentences = [
        f"People recognised {percent(means['hit_rate'], 0)} of the old pictures, and called "
        f"{percent(means['false_alarm_rate'], 0)} of the new ones old (mean d′ {number(means['d_prime'], 2)})."
    ]
    for effect in memory.tests.effects:
        claim = "the answers depend on whether a picture is old"
        if effect.measure != MEMORY:
            claim = "telling old from new depends on valence class"
        lead = claim.capitalize() if effect.found else f"There is no evidence that {claim}"
        sentences.append(f"{lead} ({f_clause(effect.test)}, Holm {p_clause(effect.p_holm)}).")
    return sentences + untested(memory.tests) * bool(memory.tests.untested)


def memory_chart(memory: Memory) -> Chart:
    parts = dict(list(memory.people.groupby("pictures", sort=False)["d_prime"]))
    series = [
        Series(
            "box", str(name), np.full(len(values), place), values.to_numpy(), colour="#009E73" if name == ALL else None
        )
        for place, (name, values) in enumerate(parts.items())
    ]
    names = list(map(str, parts))
    caption = "A point for each participant."
    return Chart("Telling old from new", "Pictures", "d′ (SDs)", series, names, ("guessing", 0), caption=caption)
