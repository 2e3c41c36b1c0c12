"""Each participant's questionnaire scores."""

import pandas as pd

from analysis.dataset.dataset import Dataset


def questionnaire_scores(dataset: Dataset) -> pd.DataFrame:
    """A row a participant, and a column for each score and, where it was asked more than once, each visit."""
    scored = [name for name, question in dataset.questions.items() if question.kind == "score"]
    rows = dataset.responses
    rows = rows[rows["excluded"].eq("") & (rows["trial_row"] < 0) & rows["question"].isin(scored)]
    columns = {}
    for name, own in rows.groupby("question", sort=False):
        for visit, answers in own.groupby("visit"):
            ending = f"_visit_{visit}" * (own["visit"].nunique() > 1)
            columns[f"{name}_score{ending}"] = answers.groupby("participant")["value"].last()
    return pd.DataFrame(columns)
