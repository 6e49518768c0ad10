# One string pair of the study, which sets the split and the seed: a little over ten minutes of one core per model.
domain: strings
split: in_distribution
features: true
seed: 0

synthesizer:
  final_target_share: 0.45
  excerpt_share: 0.4
  muon: true
  model: &model
    hidden_size: 96
    intermediate_size: 192
    num_state_layers: 1
    num_goal_layers: 2
    num_hidden_layers: 2
    num_attention_heads: 4
    dropout: 0.0  # no row is seen twice
    max_distance: 32
    max_cross_distance: 64
    example_stride: 1000
    separator_opens_example: true
  training: &training
    max_steps: 4700
    per_device_train_batch_size: 64
    learning_rate: 6.0e-3
    lr_scheduler_type: linear
    warmup_steps: 50
    adam_beta2: 0.98
    weight_decay: 0.03
    bf16: true  # twice as fast on CPUs that have it

subgoal_model:
  excerpt_share: 0.4
  muon: true
  model:
    <<: *model
    hidden_size: 64
    intermediate_size: 128
    num_hidden_layers: 1
  training:
    <<: *training
    max_steps: 8000
    per_device_train_batch_size: 32
