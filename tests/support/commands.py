"""Running commands as a user would, and a small operator CSV to run them on."""

import csv
import io
from typing import NamedTuple

from ascend_viewer.cli import main

KERNELS = '''\
Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Dim,Input Shapes
1,mm,MatMul,AI_CORE,1700000000000000.001,100.5,0,20,"""4,8;8,2"""
1,add,Add,AI_VECTOR_CORE,1700000000000110.001,10,9.5,40,"""4,2;4,2"""
1,hcom_allReduce__1_0_1,hcom_allReduce_,HCCL,1700000000000115.001,25,0,0,N/A
2,mm,MatMul,AI_CORE,1700000000000200.001,99.5,60,20,"""4,8;8,2"""
2,mm,MatMul,AI_CORE,1700000000000300.001,40,0.5,20,"""2,8;8,2"""
2,=归一化,AddNorm,AI_VECTOR_CORE,1700000000000350.002,50,10.001,40,"""4,2"""
'''


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    def column(self, key):
        return [row[key] for row in self.rows]


def run(capfd, *arguments):
    try:
        status = main([str(argument) for argument in arguments])
    except SystemExit as stop:
        status = stop.code
    return Outcome(status, *capfd.readouterr())


def write_kernels(folder, text=KERNELS):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel_details.csv").write_bytes(text.encode())
    return folder
