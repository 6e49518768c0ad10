# One process on the CPU.
compute_environment: LOCAL_MACHINE
num_machines: 1
distributed_type: "NO"
num_processes: 1
use_cpu: true
mixed_precision: "no"
