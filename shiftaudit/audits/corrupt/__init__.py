"""How much sensor damage can the model take?"""

from shiftaudit.audits.corrupt.recorded import read_recorded
from shiftaudit.audits.corrupt.simulated import simulate
from shiftaudit.audits.corrupt.usage import check_common
from shiftaudit.models.scoring import Vetting
from shiftaudit.options.corrupt import CorruptOptions
from shiftaudit.results.corrupt import Robustness
from shiftaudit.results.record import Findings
from shiftaudit.tables.source import open_source


def run(options: CorruptOptions, vet_gates: Vetting) -> Findings[Robustness]:
    check_common(options)
    source = open_source(options)
    if options.corruption_column or options.strength_column:
        return read_recorded(source, options)
    return simulate(source, options, vet_gates)
