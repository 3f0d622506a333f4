"""pvbatch --symmetric show_in_paraview.py OUTPUT DIRECTORY...

Each rank pickles what each of ParaView's readers gives it, as OUTPUT.<rank>."""

import pickle
import sys
from pathlib import Path

from paraview import servermanager, simple

sys.path.insert(0, str(Path(__file__).parent))
from viewer import Grid, flatten

READERS = {
    "default": simple.OpenDataFile,
    "XDMF Reader": lambda path: simple.XDMFReader(FileNames=[path]),
    "Xdmf3ReaderT": lambda path: simple.Xdmf3ReaderT(FileName=[path]),
}


def show(reader):
    reader.UpdatePipelineInformation()
    shown = {}
    times = reader.GetProperty("TimestepValues").SMProperty
    times = [times.GetElement(i) for i in range(times.GetNumberOfElements())]
    # Backwards too, since the readers keep what they read before.
    for time in times + times[-2::-1]:
        reader.UpdatePipeline(time)
        data = reader.GetClientSideObject().GetOutputDataObject(0)
        shown.setdefault(time, []).append([Grid(leaf) for leaf in flatten(data)])
    simple.Delete(reader)
    return shown


output, *directories = sys.argv[1:]
everything = {
    (directory, name): show(make(f"{directory}/series.xmf"))
    for directory in directories
    for name, make in READERS.items()
}
rank = servermanager.vtkProcessModule.GetProcessModule().GetPartitionId()
Path(f"{output}.{rank}").write_bytes(pickle.dumps(everything))
