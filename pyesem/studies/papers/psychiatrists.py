"""The application of Vervloet et al. (2018), to the data of Van Mechelen and De Boeck (1990).

python -m pyesem.studies.papers.psychiatrists psychiatrists.csv
"""

import argparse
import warnings
from os import PathLike
from typing import Any, NamedTuple

import pyesem
from pyesem.studies import congruence
from pyesem.studies.papers.pcovr_esem import combi, esem

OUTCOME = "diagnosis_depression"


class Application(NamedTuple):
    esem: Any  # chosen by BIC
    pcovr: Any  # chosen by COMBI
    congruence: float  # of the first component's loadings, with the nearest factor's


def analyse(path: str | PathLike[str], outcome: str = OUTCOME) -> Application:
    """The file has the symptoms, and the diagnoses in columns named diagnosis_..."""
    data = pyesem.read_data(path)
    if outcome in data:  # or else the fit names the nearest of all the columns
        others = [x for x in data if str(x).startswith("diagnosis") and x != outcome]
        data = data.drop(columns=others)
    data = (data - data.mean()) / data.std(ddof=0)
    factors, components = esem(data, outcome=outcome)[1], combi(data, outcome=outcome)
    similarity = congruence(components.loadings(), factors.loadings())
    return Application(factors, components, float(abs(similarity[0]).max()))


def main() -> None:
    parser = argparse.ArgumentParser(description="Predict a diagnosis by ESEM and by PCovR.")
    parser.add_argument("path", help="the psychiatrists data of R's PCovR package")
    parser.add_argument("--outcome", default=OUTCOME)
    try:
        with warnings.catch_warnings(action="ignore", category=pyesem.PyesemWarning):
            found = analyse(**vars(parser.parse_args()))  # the summaries show the warnings
    except pyesem.PyesemError as error:
        parser.error(str(error))
    print(found.esem.summary(), found.pcovr.summary(), sep="\n\n")
    print(f"\nCongruence of the first component with the nearest factor: {found.congruence:.3f}")


if __name__ == "__main__":
    main()
