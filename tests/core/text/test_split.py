import subprocess
import sys

import pytest

from vuswatch_core.text.split import spans


@pytest.mark.parametrize(
    "marked",
    [
        "The c.12_13delAG (p. Glu5fs) change is rare. |It is novel.",
        "It was reported by Lind et al. |It is rare.",
        "Lind et al. reported it, e.g. in S. cerevisiae, at 0.5 vs. 1.2.",
        "It was absent from a cohort.|This suggests that it is rare.",
        "It causes hemophilia A. |This is known.",
        "It lies in exon 4. |The residue is conserved.",
        "It was seen twice (Lind A et al. Am. J. Made Up. 2001 Jan;4:1-9). |It is rare.",
        "It was seen twice. (PMID: 1) and once more.",
        "Absent from controls (Lind 2016; Sato 2017); |Has not been published; |In silico tools disagree",
        "It is rare; it is also conserved.",
        "PS3: Activity is lost (PMID 1)|PM2: Absent from cohorts|PP3: Tools agree",
        "It is rare._x000D__x000D_|It is conserved.&nbsp;|It is new.",
        "It was seen in the\r\nGenome Aggregation Database.\r\n|It is rare",
        "Absent from controls\n|Classification: Pathogenic",
        "An unclosed (bracket. |It ends nothing.",
    ],
)
def test_sentences_break_at_the_marks(marked):
    text = marked.replace("|", "")
    expected = [part.strip().replace("_x000D_", "").replace("&nbsp;", "") for part in marked.split("|")]
    assert [text[start:end] for start, end in spans(text)] == expected


def test_punkt_loads_without_the_statistics_that_nltk_would_import_and_leaves_them_importable():
    script = (
        "import sys; from vuswatch_core.text import split; split.load_punkt_quickly();"
        "print(len(split.spans('It is rare. It is new.')), 'scipy.stats' in sys.modules, 'sklearn' in sys.modules);"
        "import scipy.stats, sklearn.svm"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["2", "False", "False"]
