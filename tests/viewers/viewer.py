"""series.xmf, as VTK's reader shows it."""

import importlib
import os

import numpy as np


def flatten(data):
    """The data sets that are not empty."""
    leaves = [data]
    if data.IsA("vtkCompositeDataSet"):
        leaves, blocks = [], data.NewIterator()
        blocks.InitTraversal()
        while not blocks.IsDoneWithTraversal():
            leaves.append(blocks.GetCurrentDataObject())
            blocks.GoToNextItem()
    return [leaf for leaf in leaves if leaf.GetNumberOfPoints() > 0]


class Grid:
    def __init__(self, data):
        from vtkmodules.util.numpy_support import vtk_to_numpy

        def arrays(held):
            each = [held.GetArray(i) for i in range(held.GetNumberOfArrays())]
            return {array.GetName(): vtk_to_numpy(array).copy() for array in each}

        self.on_cells = arrays(data.GetCellData())
        self.on_points = arrays(data.GetPointData())
        self.points = np.array([data.GetPoint(i) for i in range(data.GetNumberOfPoints())])
        self.cells = []
        for i in range(data.GetNumberOfCells()):
            cell = data.GetCell(i)
            corners = [cell.GetPointId(k) for k in range(cell.GetNumberOfPoints())]
            self.cells.append((cell.GetCellType(), corners))

    def centres(self):
        return np.array([self.points[corners].mean(axis=0) for _, corners in self.cells])


class Viewer:
    def __init__(self, directory, version=2):
        # Not at the top: the jobs import the tests, and VTK brings an MPI and an HDF5 of its own.
        from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline

        module = importlib.import_module(f"vtkmodules.vtkIOXdmf{version}")

        path = f"{directory}/series.xmf"
        assert os.path.exists(path)
        self.reader = module.vtkXdmfReader() if version == 2 else module.vtkXdmf3Reader()
        self.reader.SetFileName(path)
        self.reader.UpdateInformation()
        key = vtkStreamingDemandDrivenPipeline.TIME_STEPS()
        self.times = list(self.reader.GetOutputInformation(0).Get(key) or [])

    def grids(self, time, piece=0, pieces=1):
        self.reader.UpdateTimeStep(time, piece, pieces)
        return [Grid(data) for data in flatten(self.reader.GetOutputDataObject(0))]

    def grid(self, time):
        (only,) = self.grids(time)
        return only
