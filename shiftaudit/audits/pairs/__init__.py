"""What `shift`, `estimate` and `ood` share: a reference table beside a current one."""
