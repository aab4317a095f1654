from pydantic import Field, field_validator

from warehouse.config.section import Location, Section, is_url


class Estimator(Section):
    """`[model.NAME]`"""

    estimator: Location = Field(
        description="`FILE.py:OBJECT`: a scikit-learn regressor or a fishcast model. The file is run as Python."
    )

    @field_validator("estimator")
    @classmethod
    def _names_a_file_and_an_object(cls, estimator: str) -> str:
        file, _, name = estimator.rpartition(":")
        if is_url(estimator) or not file.endswith(".py") or not name.isidentifier():
            raise ValueError('write a local file and an object in it, such as "my_model.py:forest"')
        return estimator
