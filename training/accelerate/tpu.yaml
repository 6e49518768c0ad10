# Eight TPU cores, in bfloat16. Needs torch_xla.
compute_environment: LOCAL_MACHINE
num_machines: 1
distributed_type: XLA
num_processes: 8
use_cpu: false
mixed_precision: bf16
main_training_function: main
