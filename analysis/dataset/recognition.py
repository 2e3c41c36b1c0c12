"""Finding a test of memory in the data, whatever its question and answers are called."""

import pandas as pd

_AGREEMENT = 0.95


def recognition_answers(responses: pd.DataFrame, presentations: pd.DataFrame) -> pd.DataFrame:
    """The answers whose right one is settled by whether the person saw that picture in an earlier trial.

    They gain `old`, `said_old`, and `studied_row`, the presentation of that first viewing or -1.
    """
    asked = responses[responses["excluded"].eq("") & responses["correct"].notna() & responses["picture"].ne("")]
    asked = asked[asked["answer"] != ""]
    firsts = presentations.drop_duplicates(["participant", "picture"]).rename_axis("studied_row").reset_index()
    firsts = firsts.set_index(["participant", "picture"]).reindex(
        pd.MultiIndex.from_frame(asked[["participant", "picture"]])
    )
    seen = firsts["trial_row"].to_numpy(float) < asked["trial_row"].to_numpy()
    asked = asked.assign(seen=seen, studied_row=firsts["studied_row"].where(seen, -1).to_numpy(int))
    found = [asked[:0].assign(old=False, said_old=False)]
    for _, rows in asked.groupby("question", sort=False):
        right = rows["correct"] == 1
        word = rows.loc[rows["seen"] & right, "answer"].mode()
        if word.empty or rows["answer"].nunique() > 2:
            continue
        said_old = rows["answer"] == word.iloc[0]
        old = said_old == right
        if old[rows["seen"]].mean() >= _AGREEMENT and not old[~rows["seen"]].all():
            # A session cut short may ask about an "old" picture that it never showed.
            found.append(rows.assign(old=old, said_old=said_old)[old == rows["seen"]])
    return pd.concat(found[1:] or found).drop(columns="seen")


def later_memory(answers: pd.DataFrame, presentations: pd.DataFrame) -> list[pd.Series]:
    """`remembered` or `forgotten`, by the presentation and by the trial in which a picture was studied."""
    tested = answers[answers["old"]].drop_duplicates("studied_row")
    fate = tested["said_old"].map({True: "remembered", False: "forgotten"})
    fate = fate.set_axis(pd.Index(tested["studied_row"], name="presentation_row"))
    trial_rows = presentations["trial_row"]
    alone = fate[~trial_rows.duplicated(keep=False)[fate.index].to_numpy()]
    return [fate, alone.set_axis(pd.Index(trial_rows[alone.index], name="trial_row"))]
