"""How much one run may use."""

from collections.abc import Mapping
from decimal import Decimal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from byrote.errors import UsageError


class Budget(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    steps: int = Field(default=60, gt=0, description="Actions in one run.")
    seconds: float = Field(default=900, gt=0, description="Time for the whole run.")
    step_seconds: float = Field(default=30, gt=0, description="Time for one step.")
    handoff_seconds: float = Field(default=900, gt=0, description="How long to wait for a person to act.")
    tokens: int = Field(default=1_000_000, gt=0, description="Model tokens, in and out.")
    cost: Decimal = Field(default=Decimal(5), gt=0, description="Model cost in US dollars.")

    def overridden(self, limits: Mapping[str, str]) -> "Budget":
        """This budget with the limits given as `--budget NAME=N`."""
        try:
            return Budget.model_validate({**self.model_dump(), **limits})
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            if name not in Budget.model_fields:
                cause = f"There is no budget named {name!r}. Use one of: {', '.join(Budget.model_fields)}."
            else:
                cause = f"--budget {name}={limits[name]} is not valid. {problem['msg']}."
            raise UsageError("BAD_BUDGET", cause) from None
