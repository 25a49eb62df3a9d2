def publish(folder):
    pass


def main_table(store):
    return ""
