"""What follows the weigh-out: ageing, heating, work-up, the powder pattern and calcination."""
