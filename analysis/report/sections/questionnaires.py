"""How the participants scored on the questionnaires."""

import pandas as pd

from analysis.report.content import ReportTable, Section
from analysis.report.wording import number, span


def questionnaires_section(scores: pd.DataFrame) -> Section:
    rows = [
        {
            "Score": str(name).replace("_visit_", ", visit ").replace("_", " "),
            "Participants": values.count(),
            "Mean": number(values.mean(), 2),
            "SD": number(values.std(), 2),
            "Range": span(values, 1),
        }
        for name, values in scores.items()
    ]
    lead = (
        "Each person's scores are in participants.csv. Compare by a score to see how gaze and answers go with it. "
        "Compare by a group or the visit to test the score itself."
    )
    return Section("Questionnaires", [lead, ReportTable("Scores", pd.DataFrame(rows))])
