"""Great Expectations' Data Docs: a page per subject, with counts and no values."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import great_expectations as gx
from great_expectations.data_context.types.resource_identifiers import (
    ExpectationSuiteIdentifier,
    ValidationResultIdentifier,
)

from validation.verdicts import Verdict, new_context


def write_data_docs(pages: Mapping[str, Sequence[Verdict]], run_name: str, folder: Path) -> None:
    context = new_context()
    run = gx.RunIdentifier(run_name)
    for title, verdicts in pages.items():
        # The title becomes a folder's name and goes into the page unescaped.
        name = "".join(letter if letter.isalnum() or letter == "_" else "-" for letter in title)
        passed = sum(verdict.success for verdict in verdicts)
        result = gx.core.ExpectationSuiteValidationResult(
            success=passed == len(verdicts),
            results=[verdict.result for verdict in verdicts],
            suite_name=name,
            statistics={
                "evaluated_expectations": len(verdicts),
                "successful_expectations": passed,
                "unsuccessful_expectations": len(verdicts) - passed,
                "success_percent": 100 * passed / len(verdicts),
            },
            meta={"run_id": run, "expectation_suite_name": name, "great_expectations_version": gx.__version__},
        )
        key = ValidationResultIdentifier(ExpectationSuiteIdentifier(name), run, "batch")
        context.validation_results_store.set(key, result)
    context.add_data_docs_site(
        "home",
        {
            "class_name": "SiteBuilder",
            "show_how_to_buttons": False,
            "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(folder.resolve())},
            "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
        },
    )
    context.build_data_docs()
