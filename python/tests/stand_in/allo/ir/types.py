class Type:
    def __getitem__(self, shape):
        return self


Stream = float32 = Type()
