"""The words that every report has, whatever the tree."""

TERMS = (
    (
        "Agreement",
        "The share of rows to which the tree gives the same class as the model. It is measured "
        "on held-back rows: real rows that played no part in growing the tree. It does not say "
        "whether the model is right.",
    ),
    (
        "The figure to beat",
        "Always giving the model's commonest answer needs no tree at all. The tree explains only "
        "as much as it rises above that.",
    ),
    (
        "95% interval",
        "Other rows of the same kind would give a slightly different share. The interval is the "
        "range in which the true share is likely to lie, and it is wide where rows are few. In "
        "the tables it stands in brackets, and as a dark line in each bar.",
    ),
)

READING = (
    'Start at the first box. Each box is a test: follow "yes" if a row passes it, and "no" if it '
    "does not, until you reach a coloured leaf, which gives the class. Some tests are checklists. "
    '"At least 2 of" is passed by a row that meets any two or more of the listed conditions, '
    '"all of" needs every one, and "any of" needs one. An empty cell meets a condition only where '
    "the condition says so. The bar in a leaf shows the model's own answers on the rows there."
)

LIMITS = (
    (
        "It is not the model",
        "It is a simpler stand-in. Where the two differ, the model's answer is the one that "
        "counts, so do not give a rule as the reason for one decision without asking the model.",
    ),
    (
        "It does not show that the model is right or fair",
        "A tree that agrees perfectly repeats every mistake and every bias of the model.",
    ),
    (
        "It does not show causes",
        "A rule says which rows get which answer. It does not say that changing a value would "
        "change the outcome, in the model or in the world.",
    ),
    (
        "A column that is absent may still matter",
        "The model may use it a little, or the tree may use a related column in its place. That "
        "holds for sensitive columns too. Nor need the model use every column that the tree does.",
    ),
    (
        "It is one of several good descriptions",
        "Another seed or other rows can give a tree that looks different and agrees as often. "
        "Its thresholds are the tree's own: the model may change its answer gradually there.",
    ),
    (
        "It holds for rows like these",
        "The tree learnt from this table, and from made-up rows that resemble it. It says nothing "
        "of other kinds of rows, or of the model once that has been trained again.",
    ),
)
