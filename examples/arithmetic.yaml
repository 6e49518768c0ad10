# tiips --import arithmetic.py train arithmetic.yaml
domain: arithmetic
split: in_distribution
features: false
seed: 0

synthesizer:
  final_target_share: 0.5
  muon: true
  model: &model
    hidden_size: 32
    intermediate_size: 64
    num_state_layers: 1
    num_goal_layers: 1
    num_hidden_layers: 1
    dropout: 0.0
  training: &training
    max_steps: 100
    per_device_train_batch_size: 32
    learning_rate: 0.01

subgoal_model:
  muon: true
  model: *model
  training: *training
