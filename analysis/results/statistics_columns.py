"""The columns of the tables that hold tests."""

Columns = dict[str, tuple[str, str]]

_OWN = "the measure's"
_MEASURE: Columns = {"measure": ("text", "the column that was tested, in the tables of the folder models")}
_TEST: Columns = (
    {"factor": ("text", "the term that is compared by")}
    | _MEASURE
    | {
        "unit": (
            "text",
            "what the model's rows are: trials, presentations, responses, scores, participants or contests",
        )
    }
)
_F: Columns = {
    "f": ("ratio", "the F statistic"),
    "df_effect": ("count", "numerator degrees of freedom"),
    "df_error": ("count", "denominator degrees of freedom, Satterthwaite's in a mixed model"),
    "p": ("probability", "this test's own p-value"),
}
_INTERVAL: Columns = {"low": (_OWN, "lower 95% limit"), "high": (_OWN, "upper 95% limit")}
_WITHIN: Columns = {"within": ("text", "in an interaction, the class of the other factor")}
_PAIR: Columns = {
    "first": ("text", "a class"),
    "second": ("text", "another"),
    "difference": (_OWN, "the second less the first"),
} | _INTERVAL
_ANOVA: Columns = {
    "picture_set": ("text", "all, or gender-agreed: men's and women's norms give the same class"),
    "measure": ("text", "the measure's column in pictures.csv"),
}

TEST_TABLES: dict[str, Columns] = {
    "tests": _TEST
    | _F
    | {
        "p_holm": ("probability", "p, adjusted for all the measures tested by this term"),
        "found": ("true or false", "p_holm is under 0.05"),
        "verdict": ("text", "found, no evidence or not tested"),
        "reason": ("text", "why the measure was not tested"),
        "scale": ("text", "linear, log, sqrt or logit: the scale of the model"),
        "model": ("text", "the model's formula in R"),
        "singular": ("true or false", "some random effect's variance came out as zero"),
        "rows": ("count", "observations in the model"),
    }
    | {
        f"{unit}s": ("count", f"{unit}s in the model")
        for unit in ("participant", "picture", "theme", "display", "partner")
    },
    "main_effects": _TEST | {"effect": ("text", "one factor of an interaction, or the interaction")} | _F,
    "means": _TEST
    | {
        "level": ("text", "the class, or a value of a continuous factor"),
        "second_level": ("text", "the same for the second factor of an interaction"),
        "n": ("count", "observations in the class"),
        "mean": (_OWN, "the model's estimate for a typical participant and picture, at the covariates' means"),
    }
    | _INTERVAL,
    "pairs": _TEST
    | _WITHIN
    | _PAIR
    | {
        "df": ("count", "degrees of freedom"),
        "p": ("probability", "with Bonferroni's correction for the pairs of one measure, as the limits are"),
        "standardised": ("SDs", "the difference in SDs of one observation, on the model's scale"),
    },
    "trends": _TEST
    | _WITHIN
    | {"slope": (_OWN, "the change for one unit of a continuous factor, at its mean")}
    | _INTERVAL
    | {
        "df": ("count", "degrees of freedom"),
        "p": ("probability", "this slope's own p-value"),
        "standardised": ("SDs", "the change in SDs of one observation for one SD of the factor"),
    },
    "anova": _ANOVA
    | _F
    | {
        "eta_squared": ("share, 0 to 1", "effect size"),
        "eta_squared_low": ("share, 0 to 1", "its lower 95% limit"),
        "eta_squared_high": ("share, 0 to 1", "its upper 95% limit"),
    },
    "anova_means": _ANOVA
    | {
        "level": ("text", "the valence class"),
        "n": ("count", "pictures"),
        "mean": (_OWN, "mean over pictures"),
        "sd": (_OWN, "SD over pictures"),
    }
    | _INTERVAL,
    "anova_pairs": _ANOVA
    | _PAIR
    | {"p": ("probability", "Tukey-Kramer p-value"), "hedges_g": ("SDs", "the standardised difference")},
}
