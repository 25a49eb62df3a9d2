"""What the torch backbones share. Only `backbone` may be imported before torch is needed."""
