"""The training methods. To add one, subclass `Method` and list it here."""

from shiftaudit.models.robust.methods.coral import Coral
from shiftaudit.models.robust.methods.cvar import Cvar
from shiftaudit.models.robust.methods.dfr import Dfr
from shiftaudit.models.robust.methods.group_dro import GroupDro
from shiftaudit.models.robust.methods.jtt import Jtt
from shiftaudit.models.robust.methods.lff import Lff
from shiftaudit.models.robust.methods.reweight import Reweight
from shiftaudit.models.robust.methods.sam import Sam
from shiftaudit.models.robust.trainer import Method

METHODS: dict[str, type[Method]] = {
    method.name: method for method in (Method, Reweight, GroupDro, Cvar, Lff, Jtt, Dfr, Sam, Coral)
}
