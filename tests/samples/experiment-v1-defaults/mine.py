def first_label(Y):
    return Y[:, 0].mean()


def swap_none(individual, share=0):
    return (individual,)
