# The first stage of tiips-strings: twenty minutes of one CPU core per model, at a constant rate.
domain: strings
split: in_distribution
features: true
seed: 1

synthesizer:
  final_target_share: 0.45
  fewer_examples_share: 0.05
  muon: true
  model: &model
    hidden_size: 128
    intermediate_size: 384
    num_state_layers: 2
    num_goal_layers: 2
    num_hidden_layers: 3
    num_attention_heads: 4
    dropout: 0.0  # no row is seen twice
    max_distance: 32
    max_cross_distance: 64
    example_stride: 1000
    separator_opens_example: true
  training: &training
    max_steps: 1694
    per_device_train_batch_size: 64
    learning_rate: 5.0e-3
    lr_scheduler_type: constant_with_warmup
    warmup_steps: 50
    adam_beta2: 0.98
    weight_decay: 0.03

subgoal_model:
  fewer_examples_share: 0.05
  muon: true
  model:
    <<: *model
    hidden_size: 96
    intermediate_size: 192
    num_state_layers: 1
    num_hidden_layers: 2
  training:
    <<: *training
    max_steps: 2322
    per_device_train_batch_size: 32
