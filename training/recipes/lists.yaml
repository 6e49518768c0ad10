# The second stage of tiips-lists, for one GPU and 16 cores: tiips train lists --init runs/lists-warmup
domain: lists
split: in_distribution
features: true
seed: 2

synthesizer:
  final_target_share: 0.85
  fewer_examples_share: 0.05
  muon: true
  model: &model
    hidden_size: 128
    intermediate_size: 256
    num_state_layers: 1
    num_goal_layers: 3
    num_hidden_layers: 1
    num_attention_heads: 4
    dropout: 0.0  # no row is seen twice
    max_distance: 32
    max_cross_distance: 64
    example_stride: 1000
    separator_opens_example: true
  training: &training
    max_steps: 100000
    per_device_train_batch_size: 1024
    dataloader_num_workers: 7
    learning_rate: 3.0e-3
    lr_scheduler_type: warmup_stable_decay
    lr_scheduler_kwargs: {num_decay_steps: 60000, decay_type: linear}
    warmup_steps: 100
    bf16: true
    torch_compile: true
    logging_nan_inf_filter: false  # it would wait for the GPU at every step
    adam_beta2: 0.98
    weight_decay: 0.03

subgoal_model:
  fewer_examples_share: 0.05
  muon: true
  model:
    <<: *model
    num_goal_layers: 2
    num_hidden_layers: 2
  training:
    <<: *training
    max_steps: 100000
    per_device_train_batch_size: 512
    dataloader_num_workers: 3
    lr_scheduler_kwargs: {num_decay_steps: 60000, decay_type: linear}
