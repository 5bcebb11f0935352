"""Summaries whose class nobody would dispute, for trying a model on."""

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.vocabulary import Label

# Made up, and free of conclusions, since the published model was trained on evidence alone.
CLEAR_CUT = {
    Label.PATHOGENIC: (
        "This variant creates a premature stop codon and is expected to result in an absent protein. Loss of function"
        " is a known mechanism of disease in this gene. It has been reported in many affected individuals and is"
        " absent from population databases.",
        "This missense change has been observed in more than twenty unrelated patients and segregates with disease in"
        " five families. It arose de novo in two probands. Functional studies show that it abolishes enzyme activity.",
        "The frameshift is predicted to cause loss of normal protein function through truncation or nonsense-mediated"
        " mRNA decay. It was found in trans with a pathogenic variant in several affected individuals.",
        "This change destroys the canonical splice donor site, and RNA studies confirm exon skipping and a truncated"
        " protein. It has been reported in multiple affected families, where it co-segregates with the disease.",
    ),
    Label.UNCERTAIN: (
        "This variant has not been reported in the literature in affected individuals. It is not present in population"
        " databases. Prediction algorithms disagree on its effect, and no functional study has tested it.",
        "The residue is moderately conserved. Computational tools give conflicting predictions for this substitution."
        " To our knowledge it has not been published as pathogenic or as benign.",
        "This missense change is present at a very low frequency in population databases. It has not been reported in"
        " individuals with a related condition, and experimental studies are not available.",
        "In silico analysis is inconclusive about the effect on protein structure. The variant was not seen in large"
        " population cohorts, and its functional significance is currently unknown.",
    ),
    Label.BENIGN: (
        "This variant is found in 24% of chromosomes in population databases, including thousands of homozygotes. That"
        " frequency is far higher than expected for the disorder.",
        "This synonymous change does not alter an amino acid, is not located within the splice consensus sequence, and"
        " has been identified in 6% of control chromosomes in a broad population.",
        "The allele is a common polymorphism, seen in many healthy homozygous adults. It does not segregate with"
        " disease, and functional studies show normal protein activity.",
        "This silent change affects a poorly conserved nucleotide and is predicted to have no effect on splicing. Its"
        " population frequency is too high to be consistent with disease.",
    ),
}
CLEAR_CUT_TEXTS = tuple(text for label in Label for text in CLEAR_CUT[label])


def class_means(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the scores of `CLEAR_CUT_TEXTS`: a row for each true class, with the mean of each output."""
    return np.asarray(probabilities.reshape(3, -1, 3).mean(axis=1))
