# The last stage of tiips-lists, with longer lists and larger numbers: tiips train lists-large --init runs/lists
domain: lists
split: in_distribution
features: true
seed: 3

synthesizer:
  final_target_share: 0.85
  fewer_examples_share: 0.05
  large_input_share: 0.4
  muon: true
  model: &model
    hidden_size: 96
    intermediate_size: 192
    feature_size: 48
    num_state_layers: 1
    num_goal_layers: 2
    num_hidden_layers: 1
    num_attention_heads: 4
    dropout: 0.0  # no row is seen twice
    max_distance: 32
    max_cross_distance: 64
    example_stride: 1000
    separator_opens_example: true
  training: &training
    max_steps: 8000
    per_device_train_batch_size: 256
    learning_rate: 2.5e-3
    lr_scheduler_type: linear
    warmup_steps: 50
    adam_beta2: 0.98
    weight_decay: 0.03

subgoal_model:
  fewer_examples_share: 0.05
  large_input_share: 0.4
  muon: true
  model:
    <<: *model
    num_hidden_layers: 2
  training:
    <<: *training
    max_steps: 2000
    per_device_train_batch_size: 128
